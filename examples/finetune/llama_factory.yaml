# llamafactory-cli train llama_factory.yaml dataset_dir=FOLDER
model_name_or_path: Qwen/Qwen3-VL-8B-Instruct
template: qwen3_vl_nothink
dataset: thread_routing
stage: sft
do_train: true
finetuning_type: lora
lora_rank: 8
lora_target: all
cutoff_len: 2048
per_device_train_batch_size: 2
gradient_accumulation_steps: 4
learning_rate: 1.0e-4
lr_scheduler_type: cosine
num_train_epochs: 2
bf16: true
output_dir: adapter
