#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer R { float r[]; }; void main() { r[0] = 77; }
