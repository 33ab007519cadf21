"""Writes a tiny Qwen3-VL with random weights, to try lora.py with no GPU: tiny_model.py FOLDER"""

import sys

import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

MARKS = ["im_start", "im_end", "vision_start", "vision_end", "image_pad", "video_pad"]
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }} {% for part in message.content %}"
    "{{ '<|vision_start|><|image_pad|><|vision_end|>' if part.type == 'image' else part.text }}"
    "{% endfor %}<|im_end|>{% endfor %}{{ '<|im_start|>assistant ' if add_generation_prompt }}"
)


def main(folder: str) -> None:
    letters = Tokenizer(
        models.BPE({c: i for i, c in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, [])
    )
    letters.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    letters.decoder = decoders.ByteLevel()
    letters.add_special_tokens([f"<|{mark}|>" for mark in MARKS])
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=letters, eos_token="<|im_end|>", pad_token="<|im_end|>"
    )
    images = hf.Qwen2VLImageProcessor(
        patch_size=16, size={"shortest_edge": 1024, "longest_edge": 8192}
    )
    hf.Qwen3VLProcessor(images, tokenizer, hf.Qwen3VLVideoProcessor(), TEMPLATE).save_pretrained(
        folder
    )
    sizes = {"hidden_size": 32, "intermediate_size": 64}
    rotation = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
    text = {
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "head_dim": 16,
    }
    config = hf.Qwen3VLConfig(
        text_config=sizes | text | {"vocab_size": len(tokenizer), "rope_parameters": rotation},
        vision_config=sizes
        | {"depth": 2, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        **{
            f"{mark.removesuffix('_pad')}_token_id": letters.token_to_id(f"<|{mark}|>")
            for mark in MARKS[2:]
        },
    )
    hf.Qwen3VLForConditionalGeneration(config).save_pretrained(folder)


if __name__ == "__main__":
    main(sys.argv[1])
