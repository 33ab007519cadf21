<!-- A UR5 (CB3) from its standard DH table. Each link's frame has its joint along z; the world is
     the ROS base_link, and `flange` is DH frame 6. The inertias are those of uniform cylinders. -->
<mujoco model="ur5">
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
        <geom fromto="0 0 0.02 0 0 0.15" size="0.06" mass="3.7"/>
        <body name="upper_arm" pos="0 0 0.089159" quat="1 1 0 0">
          <joint name="shoulder_lift_joint"/>
          <geom fromto="0 0 0.13585 -0.425 0 0.13585" size="0.055" mass="8.393"/>
          <body name="forearm" pos="-0.425 0 0">
            <joint name="elbow_joint"/>
            <geom fromto="0 0 0.01615 -0.39225 0 0.01615" size="0.04" mass="2.33"/>
            <body name="wrist_1" pos="-0.39225 0 0" childclass="wrist">
              <joint name="wrist_1_joint"/>
              <geom fromto="0 0 0.05 0 0 0.15" mass="1.219"/>
              <body name="wrist_2" pos="0 0 0.10915" quat="1 1 0 0">
                <joint name="wrist_2_joint"/>
                <geom fromto="0 0 0.04 0 0 0.14" mass="1.219"/>
                <body name="wrist_3" pos="0 0 0.09465" quat="1 -1 0 0">
                  <joint name="wrist_3_joint"/>
                  <geom fromto="0 0 0.05 0 0 0.0823" mass="0.1879"/>
                  <body name="flange" pos="0 0 0.0823"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
