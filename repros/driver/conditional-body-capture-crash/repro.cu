#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif
#define NEED(call) if (cudaError_t error = (call)) return error

extern "C" cudaError_t end_nested_captures(int inner_first, int* scratch) {
  cudaStream_t outer, inner;
  NEED(cudaStreamCreateWithFlags(&outer, cudaStreamNonBlocking));
  NEED(cudaStreamCreateWithFlags(&inner, cudaStreamNonBlocking));
  NEED(cudaStreamBeginCapture(outer, cudaStreamCaptureModeRelaxed));
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  NEED(cudaStreamGetCaptureInfo(outer, &status, nullptr, &graph));

  cudaGraphNodeParams branch = {};
  branch.type = cudaGraphNodeTypeConditional;
  branch.conditional.type = cudaGraphCondTypeIf;
  branch.conditional.size = 1;
  NEED(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 1,
                                        cudaGraphCondAssignDefault));
  cudaGraphNode_t node;
  NEED(cudaGraphAddNode(&node, graph, nullptr, NO_EDGE_DATA 0, &branch));
  NEED(cudaStreamUpdateCaptureDependencies(outer, &node, NO_EDGE_DATA 1,
                                           cudaStreamSetCaptureDependencies));
  NEED(cudaStreamBeginCaptureToGraph(inner, branch.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                     cudaStreamCaptureModeRelaxed));
  NEED(cudaMemsetAsync(scratch, 7, sizeof(int), inner));
#ifndef WORKAROUND
  cudaDeviceSynchronize();  // Not allowed during a capture, which it invalidates.
#endif

  // Each may give an error, and must return.
  cudaStreamEndCapture(inner_first ? inner : outer, &graph);
  cudaStreamEndCapture(inner_first ? outer : inner, &graph);
  cudaGetLastError();
  return cudaSuccess;
}
