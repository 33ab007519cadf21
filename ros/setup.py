"""What colcon builds."""

from xml.etree import ElementTree

from setuptools import setup

NAME = "threadplan_ros"

setup(
    name=NAME,
    version=ElementTree.parse("package.xml").findtext("version"),
    packages=[NAME],
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": [f"planner = {NAME}.node:main"]},
)
