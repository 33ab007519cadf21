tp_layer(kernels tp_core)
