"""What the library runs to read or write a bag. It is given a folder that holds request.json, and
leaves results.json there, with an `error` and its `reason` if it has failed."""

import json
import sys
from pathlib import Path
from typing import Any


def storage_of(path: Path, folder: Path) -> list[Path]:
    """The reader wants extensions in lower case, and a folder's metadata, which may be lost."""
    if not path.is_dir():
        link = folder / f"bag{path.suffix.lower()}"
        link.symlink_to(path.resolve())
        return [link]
    if (path / "metadata.yaml").exists():
        return [path]
    return sorted([*path.glob("*.mcap"), *path.glob("*.db3")])


def read(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    from bag_views import BagError, unpack
    from threadplan_ros.transforms import PlacementError

    # Bags of Humble and before hold no definitions of their messages.
    usual = get_typestore(Stores.ROS2_HUMBLE)
    try:
        with AnyReader(storage_of(Path(request["bag"]), folder), default_typestore=usual) as bag:
            return unpack(bag, request, folder)
    except (BagError, PlacementError) as error:
        return {"reason": "bad_bag", "error": str(error)}
    except (MemoryError, OSError):
        raise
    except Exception as error:  # damage shows as whatever the decoder that met it raises
        advice = "if its recording was cut short, reindex or recover it with ROS's tools"
        return {"reason": "bad_bag", "error": f"it cannot be read as a bag ({error}); {advice}"}


def serve(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    try:
        if "bag" in request:
            return read(request, folder)
        from episode_bag import write

        return write(request, folder)
    except ImportError as error:
        mend = f"run '{sys.executable} -m pip install rosbags', or set THREAD_PYTHON"
        return {"reason": "no_bag_reader", "error": f"bags need Python's rosbags ({error}); {mend}"}
    except (MemoryError, OSError) as error:
        return {"reason": "system", "error": str(error) or "memory has run out"}


if __name__ == "__main__":
    given = Path(sys.argv[1])
    asked = json.loads((given / "request.json").read_text("utf-8", "surrogateescape"))
    (given / "results.json").write_text(json.dumps(serve(asked, given)))
