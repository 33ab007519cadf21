<!-- A slide, anchors off the bodies' origins, reference angles, two joints on one body, a fixed
     body between joints, an include and a mesh that gives its body's inertia. -->
<mujoco>
  <include file="lift-assets.xml"/>
  <worldbody>
    <body name="carriage" pos="0 0 0.4" euler="0 0 20">
      <joint name="lift" type="slide" axis="0 0.1 1" ref="0.1" range="-0.1 0.4"/>
      <geom type="mesh" mesh="wedge"/>
      <body name="bracket" pos="0.1 0 0" euler="10 0 0">
        <geom size="0.03"/>
        <body name="boom" pos="0.05 0 0">
          <joint name="swing" pos="-0.02 0.01 0" axis="0 0 1" ref="30" range="-120 120"/>
          <joint name="tilt" pos="0.03 0 0.01" axis="0 1 0.2" ref="-15" range="-60 60"/>
          <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.02"/>
          <body name="plate" pos="0.2 0 0" euler="0 90 0"/>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
