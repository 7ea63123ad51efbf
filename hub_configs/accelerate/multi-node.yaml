# Two machines of four GPUs, with the output folder on storage that both see. Run the same command on each,
# adding `--machine_rank R --main_process_ip ADDRESS`, where ADDRESS is that of rank 0.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 8
machine_rank: 0
main_process_port: 29500
rdzv_backend: static
mixed_precision: bf16
