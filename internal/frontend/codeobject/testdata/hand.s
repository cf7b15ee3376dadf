// A kernel that asks for everything, and data with each kind of pointer.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
.text
.protected k
.globl k
.p2align 8
.type k,@function
k:      s_endpgm
.type called,@function
called: s_setpc_b64 s[30:31]
.type taken,@function
taken:  s_setpc_b64 s[30:31]

.data
.globl table
.weak absent
table:  .quad taken, table + 16, absent

.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_group_segment_fixed_size 100
  .amdhsa_private_segment_fixed_size 10
  .amdhsa_user_sgpr_private_segment_buffer 1
  .amdhsa_user_sgpr_dispatch_ptr 1
  .amdhsa_user_sgpr_queue_ptr 1
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_dispatch_id 1
  .amdhsa_user_sgpr_flat_scratch_init 1
  .amdhsa_user_sgpr_private_segment_size 1
  .amdhsa_system_sgpr_private_segment_wavefront_offset 1
  .amdhsa_system_sgpr_workgroup_id_z 1
  .amdhsa_system_sgpr_workgroup_info 1
  .amdhsa_system_vgpr_workitem_id 1
  .amdhsa_wavefront_size32 0
  .amdhsa_shared_vgpr_count 2
  .amdhsa_next_free_vgpr 10
  .amdhsa_next_free_sgpr 32
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 32
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 100
    .private_segment_fixed_size: 10
    .wavefront_size: 64
    .sgpr_count: 32
    .vgpr_count: 10
    .max_flat_workgroup_size: 256
    .args:
      - { .offset: 0, .size: 2, .value_kind: by_value }
      - { .offset: 4, .size: 4, .value_kind: hidden_block_count_x }
      - { .offset: 8, .size: 2, .value_kind: hidden_group_size_y }
      - { .offset: 10, .size: 2, .value_kind: hidden_remainder_x }
      - { .offset: 12, .size: 2, .value_kind: hidden_grid_dims }
      - { .offset: 16, .size: 4, .value_kind: hidden_dynamic_lds_size }
      - { .offset: 24, .size: 8, .value_kind: hidden_global_offset_x }
.end_amdgpu_metadata
