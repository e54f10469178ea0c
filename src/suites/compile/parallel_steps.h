// Functions in the shapes that distributed training gives. Sizes, distances and details vary, and operations of the
// mix come in between. Each throws Undefined where the values grow too large, and leaves what it has added.
#pragma once

#include "src/suites/compile/builder.h"

namespace peakfuzz::compile {

// Layers gather their weights, and scatter their gradients.
void add_sharded_step(Builder& builder, Random& random);
// Gradients are divided by the number of ranks, and summed.
void add_data_parallel_step(Builder& builder, Random& random);
// One or two batches go through products that are split by columns and then by rows.
void add_tensor_parallel_step(Builder& builder, Random& random);
// Layers with a collective each, some of which run only under a condition.
void add_conditional_step(Builder& builder, Random& random);
// Runs of collectives that could share a bucket, but for a dtype, a group, a reduction or a dependency here and there.
void add_runs_of_collectives(Builder& builder, Random& random);

}  // namespace peakfuzz::compile
