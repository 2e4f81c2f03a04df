#!/bin/sh
# Usage: run_program.sh SECONDS COMMAND...
# Runs a program under a deadline, and leaves stdout, stderr, status and driver in this folder.
seconds=$1
shift
ulimit -S -c 0
ulimit -S -v "$(ulimit -H -v)" # CUDA reserves far more address space than it uses.
# The loader's log tells whether the program asked for the driver, and whether it got one.
# The flags alone decide whether the driver compiles the code.
export CUDA_FORCE_PTX_JIT=0 CUDA_FORCE_JIT=0 CUDA_DISABLE_PTX_JIT=0 CUDA_DISABLE_JIT=0
LC_ALL=C timeout --foreground --verbose --kill-after=1 "$seconds" \
  env CUDA_CACHE_DISABLE=1 LD_DEBUG=libs LD_DEBUG_OUTPUT=loader "$@" </dev/null >stdout 2>stderr
status=$?
if grep -q '^timeout: sending signal' stderr; then status=timeout; fi
echo "$status" >status
if grep -qs 'calling init: .*/libcuda\.so' loader.*; then
  echo loaded
elif grep -qs 'find library=libcuda\.so' loader.*; then
  echo missing
else
  echo unused
fi >driver
rm -f loader.*
