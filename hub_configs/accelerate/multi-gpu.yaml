# One machine. Set the number of GPUs here, or with `accelerate launch --num_processes N`.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
mixed_precision: bf16
