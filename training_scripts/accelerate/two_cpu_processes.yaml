# Accelerate starts several processes only as MULTI_GPU; without a GPU they run on the CPU.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_processes: 2
mixed_precision: "no"
use_cpu: true
