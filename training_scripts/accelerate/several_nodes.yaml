# Launch on each machine, with its own --machine_rank and the first one's --main_process_ip.
# The machines must share the output folder and the data.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 8
main_process_port: 29500
rdzv_backend: static
same_network: true
mixed_precision: fp16
use_cpu: false
