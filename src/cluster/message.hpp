// Arrays of plain structs, sent between ranks.
#pragma once

#include <mpi.h>

#include <chrono>
#include <span>
#include <thread>
#include <vector>

namespace cosmobelt {

/// Waits for a message. MPI would spin, and take a core from the threads that work.
inline MPI_Status await(int rank, int tag) {
  using std::chrono::steady_clock;
  const auto start = steady_clock::now();
  MPI_Status status;
  for (int arrived = 0;;) {
    MPI_Iprobe(rank, tag, MPI_COMM_WORLD, &arrived, &status);
    if (arrived != 0) return status;
    const auto waited = steady_clock::now() - start;
    if (waited > std::chrono::milliseconds(1)) {
      std::this_thread::sleep_for(std::min<steady_clock::duration>(waited / 50, std::chrono::milliseconds(5)));
    }
  }
}

template <class T>
void send(int rank, int tag, std::span<const T> values) {
  MPI_Send(values.data(), static_cast<int>(values.size_bytes()), MPI_BYTE, rank, tag, MPI_COMM_WORLD);
}

template <class T>
std::vector<T> receive(int rank, int tag) {
  const MPI_Status status = await(rank, tag);
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  std::vector<T> values(bytes / sizeof(T));
  MPI_Recv(values.data(), bytes, MPI_BYTE, rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return values;
}

}  // namespace cosmobelt
