"""Fine-tunes Qwen3-VL with LoRA on what `thread rollouts --export` wrote."""

import argparse
import json
from pathlib import Path

import torch
from datasets import Dataset, Image, List
from peft import LoraConfig
from transformers import AutoModelForImageTextToText, AutoProcessor
from trl import SFTConfig, SFTTrainer

# Those of the language model; the vision tower's have other names.
ADAPTED = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


def load_examples(folder: Path) -> Dataset:
    rows = [json.loads(line) for line in (folder / "trl.jsonl").read_text().splitlines()]
    for row in rows:
        row["images"] = [str(folder / name) for name in row["images"]]
    return Dataset.from_list(rows).cast_column("images", List(Image()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", help="a folder for the adapter")
    parser.add_argument("--model", default="Qwen/Qwen3-VL-8B-Instruct")
    parser.add_argument("--steps", type=int, default=-1, help="in place of two epochs")
    parser.add_argument("--learning-rate", type=float, default=1e-4)
    given = parser.parse_args()
    on_gpu = torch.cuda.is_available()
    model = AutoModelForImageTextToText.from_pretrained(
        given.model, dtype=torch.bfloat16 if on_gpu else torch.float32
    )
    settings = SFTConfig(
        output_dir=given.output,
        num_train_epochs=2,
        max_steps=given.steps,
        learning_rate=given.learning_rate,
        lr_scheduler_type="cosine",
        per_device_train_batch_size=2,
        gradient_accumulation_steps=4,
        max_length=None,  # cutting an example short would cut its images
        bf16=on_gpu,
        logging_steps=1,
        report_to="none",
    )
    trainer = SFTTrainer(
        model,
        settings,
        train_dataset=load_examples(given.data),
        processing_class=AutoProcessor.from_pretrained(given.model),
        peft_config=LoraConfig(r=8, lora_alpha=16, target_modules=ADAPTED),
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
