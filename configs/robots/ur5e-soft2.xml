<!-- A UR5e from its standard DH table. Each link's frame has its joint along z; the world is
     the ROS base_link, and `flange` is DH frame 6. The inertias are those of uniform cylinders. -->
<mujoco model="ur5e">
  <compiler angle="radian"/>
  <default>
    <joint axis="0 0 1" actuatorfrcrange="-150 150"/>
    <geom type="cylinder" contype="0" conaffinity="0"/>
    <default class="wrist">
      <joint actuatorfrcrange="-28 28"/>
      <geom size="0.04"/>
    </default>
  </default>
  <worldbody>
    <body name="base" quat="0 0 0 1">
      <body name="shoulder">
        <joint name="shoulder_pan_joint"/>
        <geom fromto="0 0 0.09 0 0 0.23" size="0.06" mass="3.761"/>
        <body name="upper_arm" pos="0 0 0.1625" quat="1 1 0 0">
          <joint name="shoulder_lift_joint"/>
          <geom fromto="0 0 0.138 -0.425 0 0.138" size="0.055" mass="8.058"/>
          <body name="forearm" pos="-0.425 0 0">
            <joint name="elbow_joint"/>
            <geom fromto="0 0 0.007 -0.3922 0 0.007" size="0.04" mass="2.846"/>
            <body name="wrist_1" pos="-0.3922 0 0" childclass="wrist">
              <joint name="wrist_1_joint"/>
              <geom fromto="0 0 0.07 0 0 0.18" mass="1.37"/>
              <body name="wrist_2" pos="0 0 0.1333" quat="1 1 0 0">
                <joint name="wrist_2_joint"/>
                <geom fromto="0 0 0.04 0 0 0.14" mass="1.3"/>
                <body name="wrist_3" pos="0 0 0.0997" quat="1 -1 0 0">
                  <joint name="wrist_3_joint"/>
                  <geom fromto="0 0 0.05 0 0 0.0996" mass="0.365"/>
                  <body name="flange" pos="0 0 0.0996"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
