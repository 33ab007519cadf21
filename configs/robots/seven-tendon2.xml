<!-- A seven-joint arm of the usual layout, not any maker's. At zero it stands upright. -->
<mujoco model="seven">
  <compiler angle="degree"/>
  <default>
    <geom type="cylinder" size="0.04" contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <body name="base">
      <body name="link1" pos="0 0 0.15">
        <joint name="joint1" axis="0 0 1" range="-170 170" actuatorfrcrange="-320 320"/>
        <geom fromto="0 0 0 0 0 0.21" mass="5.8"/>
        <body name="link2" pos="0 0 0.21">
          <joint name="joint2" axis="0 1 0" range="-130 130" actuatorfrcrange="-320 320"/>
          <geom fromto="0 0 0 0 0 0.21" mass="6.3"/>
          <body name="link3" pos="0 0 0.21">
            <joint name="joint3" axis="0 0 1" range="-170 170" actuatorfrcrange="-176 176"/>
            <geom fromto="0 0 0 0 0 0.21" mass="3.5"/>
            <body name="link4" pos="0 0 0.21">
              <joint name="joint4" axis="0 -1 0" range="-150 150" actuatorfrcrange="-176 176"/>
              <geom fromto="0 0 0 0 0 0.2" mass="3.5"/>
              <body name="link5" pos="0 0 0.2">
                <joint name="joint5" axis="0 0 1" range="-170 170" actuatorfrcrange="-110 110"/>
                <geom fromto="0 0 0 0 0 0.2" mass="3.5"/>
                <body name="link6" pos="0 0 0.2">
                  <joint name="joint6" axis="0 1 0" range="-130 130" actuatorfrcrange="-40 40"/>
                  <geom fromto="0 0 0 0 0 0.08" mass="1.8"/>
                  <body name="link7" pos="0 0 0.08">
                    <joint name="joint7" axis="0 0 1" range="-175 175" actuatorfrcrange="-40 40"/>
                    <geom fromto="0 0 0 0 0 0.046" mass="1.2"/>
                    <body name="flange" pos="0 0 0.046"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
