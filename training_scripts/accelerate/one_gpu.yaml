compute_environment: LOCAL_MACHINE
distributed_type: "NO"
num_processes: 1
mixed_precision: fp16
use_cpu: false
