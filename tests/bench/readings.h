/* Finds figures in what clpeak, BabelStream and OpenCL-Benchmark print. */
#pragma once

/* The best that `output` gives for one of the agent's metrics, in that metric's unit; 0 if none. */
double readings_best(const char *output, const char *metric);
