// The host layer's first source file replaces this one.
typedef int tp_host_placeholder;
