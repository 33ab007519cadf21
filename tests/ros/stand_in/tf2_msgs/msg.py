"""PyPI has no tf2_msgs. A TFMessage is only a list of TransformStamped, so the tests send those one
at a time, on the real topics and with their real quality of service."""

from geometry_msgs.msg import TransformStamped as TFMessage

TFMessage.transforms = property(lambda self: [self])
