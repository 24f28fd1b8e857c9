/* Shortens the names of C++ functions. */
#pragma once

#include "base/buffer.h"

/** Appends a demangled C++ name without its return type, parameters and long template arguments. */
void shorten_cpp_name(struct buffer *out, struct slice name);
/** Of a shortened name: the function's name, with its class if it is generic, like `call`. */
struct slice cpp_core(struct slice short_name);

/** Whether a shortened name is an operator's `call` or an autograd node's `apply`. */
bool names_operator(struct slice short_name);
/** Of such a name: "mul_Tensor" for "at::_ops::mul_Tensor::call". */
struct slice cpp_operator_name(struct slice short_name);
