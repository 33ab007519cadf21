<!-- A myCobot 280 M5 from its DH table, with the joint ranges of its maker's manual. Each link's frame
     has its joint along z. Masses, radii and efforts are estimates. -->
<mujoco model="mycobot280">
  <compiler angle="degree"/>
  <default>
    <joint axis="0 0 1" actuatorfrcrange="-3 3"/>
    <geom type="cylinder" size="0.025" contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <body name="base">
      <body name="link1">
        <joint name="joint1" range="-168 168"/>
        <geom fromto="0 0 0.07 0 0 0.15" mass="0.15"/>
        <body name="link2" pos="0 0 0.13156" xyaxes="0 0 -1 1 0 0">
          <joint name="joint2" range="-135 135"/>
          <geom fromto="0 0 0.06 -0.1104 0 0.06" mass="0.17"/>
          <body name="link3" pos="-0.1104 0 0">
            <joint name="joint3" range="-150 150"/>
            <geom fromto="0 0 0 -0.096 0 0" mass="0.15"/>
            <body name="link4" pos="-0.096 0 0" euler="0 0 -90">
              <joint name="joint4" range="-145 145"/>
              <geom fromto="0 0 0.03 0 0 0.08" mass="0.07"/>
              <body name="link5" pos="0 0 0.06462" xyaxes="0 0 1 -1 0 0">
                <joint name="joint5" range="-155 160"/>
                <geom fromto="0 0 0.03 0 0 0.09" mass="0.07"/>
                <body name="link6" pos="0 0 0.07318" euler="-90 0 0">
                  <joint name="joint6" range="-180 180"/>
                  <geom fromto="0 0 0.02 0 0 0.0456" mass="0.03"/>
                  <body name="flange" pos="0 0 0.0456"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
