"""What nvcc made of the kernels: its report of each one's resources, and the code itself."""

import re
import struct

import pytest

from programs import BUILD, ROOT

OBJECTS = BUILD / "kernels" / "cuda" / "CMakeFiles" / "threadplan_cuda.dir"
MAX_STACK_BYTES = 2048
CUDA_ELF = 190  # the e_machine of a GPU's code
# The low 12 bits of the instruction that mma.sync becomes, from sm_80 to sm_90. Each is 16 bytes.
HMMA = 0x23C

pytestmark = pytest.mark.skipif(not OBJECTS.is_dir(), reason="built without nvcc")


def reports():
    sources = sorted((ROOT / "kernels" / "cuda").glob("*.cu"))
    return "".join((OBJECTS / f"{source.name}.o.resources").read_text() for source in sources)


def sections(image):
    """The name and the contents of each section of a 64-bit ELF file."""
    (table,) = struct.unpack_from("<Q", image, 0x28)
    size, count, names = struct.unpack_from("<3H", image, 0x3A)
    headers = [struct.unpack_from("<I20xQQ", image, table + i * size) for i in range(count)]
    for name, start, length in headers:
        first = headers[names][1] + name
        yield image[first : image.index(0, first)].decode(), image[start : start + length]


def opcodes():
    """Each kernel's name and its opcodes, for each architecture."""
    code = dict(sections((BUILD / "libthreadplan_cuda.so").read_bytes()))[".nv_fatbin"]
    for found in re.finditer(rb"\x7fELF.{14}" + struct.pack("<H", CUDA_ELF), code, re.DOTALL):
        for name, text in sections(code[found.start() :]):
            if name.startswith(".text."):
                yield name, {low & 0xFFF for (low,) in struct.iter_unpack("<H14x", text)}


def test_no_kernel_spills_or_has_a_large_stack():
    report = reports()
    functions = re.findall(
        r"Function properties for (\S+)\s+(\d+) bytes stack frame, (\d+) bytes spill stores"
        r".*(?:\n.* (\d+) bytes cumulative stack)?",
        report,
    )
    assert {name.removeprefix(".text.") for name, _ in opcodes()} <= {f[0] for f in functions}
    assert len(functions) == report.count("Function properties") > 0
    assert [name for name, _, spilled, _ in functions if int(spilled)] == []
    stacks = [(name, max(int(own), int(whole or 0))) for name, own, _, whole in functions]
    assert [(name, size) for name, size in stacks if size > MAX_STACK_BYTES] == []


@pytest.mark.parametrize(
    ("kernel", "wanted"),
    [
        ("chain_kernel", True),
        ("tensor_attention_kernel", True),
        ("gradients_kernel", True),
        ("adamw_kernel", False),
    ],
)
def test_fused_kernels_hold_tensor_instructions(kernel, wanted):
    assert {HMMA in found for name, found in opcodes() if kernel in name} == {wanted}
