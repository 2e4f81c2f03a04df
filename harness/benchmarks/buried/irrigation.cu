// IRRIGATION SCHEDULER
// Daily soil water balance on a gridded farm, and tonight's run time for each valve.
// Depths are in mm and temperatures in degrees C.
#include <cmath>
#include <cstdio>
#include <limits>
#include <vector>

#include "device_array.cuh"

typedef float Real;

const int NX = 48;    // cells from west to east
const int NY = 32;    // cells from south to north
const int NDAY = 7;   // days since the last watering
const int NSOIL = 3;  // sand, loam, clay
const int ZONE = 8;   // a valve waters ZONE x ZONE cells
const int NCELL = NX * NY;
const int NZX = NX / ZONE;
const int NZONE = NZX * (NY / ZONE);

struct Soil {
  Real Capacity;  // water held at field capacity
  Real Wilting;   // water that roots cannot draw
  Real Drainage;  // share of the excess lost in a day
  Real ProbeGain;
  Real ProbeOffset;
};

struct SoilTable {
  Soil Type[NSOIL];
};

struct Weather {
  Real Tmin, Tmax;
  Real Radiation;  // as mm of evaporation
  Real Rain;
};

// A view of a two-dimensional field whose edge cells extend outwards.
template <typename T>
struct Field {
  T* Data;

  __host__ __device__ T& operator()(int i, int j) const {
    i = i < 0 ? 0 : (i >= NX ? NX - 1 : i);
    j = j < 0 ? 0 : (j >= NY ? NY - 1 : j);
    return Data[j * NX + i];
  }
};

template <typename T>
Field<T> View(const DeviceArray<T>& a) {
  return Field<T>{a.get()};
}

template <typename T>
Field<T> View(std::vector<T>& a) {
  return Field<T>{a.data()};
}

//------------------------------------------------------------------------------
// Physics of one cell
//------------------------------------------------------------------------------

// Reference evapotranspiration after Hargreaves, with a lapse rate for height.
__host__ __device__ Real ReferenceET(const Weather& w, Real Height) {
  Real Tmean = 0.5f * (w.Tmin + w.Tmax) - 0.0065f * Height;
  return 0.0023f * w.Radiation * (Tmean + 17.8f) * sqrtf(w.Tmax - w.Tmin);
}

// Crop coefficient from red and near-infrared reflectance.
__host__ __device__ Real CropCoefficient(Real Red, Real Nir) {
  Real Ndvi = (Nir - Red) / (Nir + Red);
  return 0.15f + 1.1f * Ndvi;
}

// Rain that soaks in. Steeper ground sheds more.
__host__ __device__ Real Infiltration(Real Rain, Field<Real> Z, int i, int j) {
  Real dZdx = (Z(i + 1, j) - Z(i - 1, j)) / 20.0f;
  Real dZdy = (Z(i, j + 1) - Z(i, j - 1)) / 20.0f;
  return Rain / (1.0f + 4.0f * sqrtf(dZdx * dZdx + dZdy * dZdy));
}

// One day of the bucket model. The crop draws less as the soil dries.
__host__ __device__ Real Bucket(const Soil& s, Real Water, Real Gain, Real Demand) {
  Real Available = Water - s.Wilting;
  Real Easy = 0.5f * (s.Capacity - s.Wilting);
  if (Available < Easy) Demand *= Available / Easy;
  Water += Gain - Demand;
  if (Water > s.Capacity) Water -= s.Drainage * (Water - s.Capacity);
  return Water;
}

// Wetness from 0 to 1. A flooded probe reads NaN, which fminf turns into fully wet.
__host__ __device__ Real ProbeWetness(const Soil& s, Real Volts) {
  Real Wetness = s.ProbeGain * Volts + s.ProbeOffset;
  Wetness = fminf(Wetness, 1.0f);
  return fmaxf(Wetness, 0.0f);
}

// Moves the modelled store part of the way towards the measured one.
__host__ __device__ Real Nudge(const Soil& s, Real Water, Real Wetness) {
  Real Measured = s.Wilting + Wetness * (s.Capacity - s.Wilting);
  return Water + 0.4f * (Measured - Water);
}

//------------------------------------------------------------------------------
// Kernels: a block covers one valve's zone
//------------------------------------------------------------------------------

__device__ int CellI() { return blockIdx.x * ZONE + threadIdx.x; }
__device__ int CellJ() { return blockIdx.y * ZONE + threadIdx.y; }

__global__ void CanopyKernel(Field<Real> Red, Field<Real> Nir, Field<Real> Kc) {
  int i = CellI(), j = CellJ();
  Kc(i, j) = CropCoefficient(Red(i, j), Nir(i, j));
}

__global__ void BalanceKernel(SoilTable Soils, Weather w, Field<int> Kind, Field<Real> Z,
                              Field<Real> Kc, Field<Real> Old, Field<Real> New) {
  int i = CellI(), j = CellJ();
  Real Demand = Kc(i, j) * ReferenceET(w, Z(i, j));
  New(i, j) = Bucket(Soils.Type[Kind(i, j)], Old(i, j), Infiltration(w.Rain, Z, i, j), Demand);
}

__global__ void SeepageKernel(Real Rate, Field<Real> Old, Field<Real> New) {
  int i = CellI(), j = CellJ();
  Real Around = Old(i - 1, j) + Old(i + 1, j) + Old(i, j - 1) + Old(i, j + 1);
  New(i, j) = Old(i, j) + Rate * (Around - 4.0f * Old(i, j));
}

__global__ void AssimilateKernel(SoilTable Soils, Field<int> Kind, Field<Real> Volts,
                                 Field<Real> Water) {
  int i = CellI(), j = CellJ();
  Soil s = Soils.Type[Kind(i, j)];
  Water(i, j) = Nudge(s, Water(i, j), ProbeWetness(s, Volts(i, j)));
}

__global__ void ValveKernel(SoilTable Soils, Field<int> Kind, Field<Real> Water, Real MmPerMinute,
                            Real* Minutes) {
  __shared__ Real Deficit[ZONE * ZONE];
  int i = CellI(), j = CellJ();
  int t = threadIdx.y * ZONE + threadIdx.x;

  Deficit[t] = fmaxf(Soils.Type[Kind(i, j)].Capacity - Water(i, j), 0.0f);
  for (int Half = ZONE * ZONE / 2; Half >= 1; Half /= 2) {
    __syncthreads();
    if (t < Half) Deficit[t] += Deficit[t + Half];
  }
  if (t == 0) Minutes[blockIdx.y * NZX + blockIdx.x] = Deficit[0] / (ZONE * ZONE) / MmPerMinute;
}

//------------------------------------------------------------------------------
// Input
//------------------------------------------------------------------------------

class Farm {
 public:
  SoilTable Soils = {{{60.0f, 20.0f, 0.8f, 0.55f, -0.20f},
                      {110.0f, 45.0f, 0.5f, 0.50f, -0.25f},
                      {140.0f, 75.0f, 0.2f, 0.45f, -0.30f}}};
  Real SeepageRate = 0.02f;
  Real MmPerMinute = 0.25f;
  std::vector<Weather> Week;
  std::vector<int> Kind;
  std::vector<Real> Z, Red, Nir, Volts, Water;

  Farm() {
    for (int d = 0; d < NDAY; d++) {
      Weather w;
      w.Tmin = Uniform(11.0f, 16.0f);
      w.Tmax = Uniform(24.0f, 33.0f);
      w.Radiation = Uniform(15.0f, 17.0f);
      w.Rain = (d == 1 || d == 5) ? Uniform(4.0f, 14.0f) : 0.0f;
      Week.push_back(w);
    }
    for (int j = 0; j < NY; j++) {
      for (int i = 0; i < NX; i++) Survey(i, j);
    }
  }

 private:
  unsigned Seed = 56;

  Real Uniform(Real Lo, Real Hi) {
    Seed = 69069u * Seed + 1u;
    return Lo + (Hi - Lo) * Real(Seed >> 16) / 65536.0f;
  }

  // The land falls to a ditch along row 12, where water stands after rain.
  void Survey(int i, int j) {
    int FromDitch = j > 12 ? j - 12 : 12 - j;
    int k = FromDitch < 4 ? 2 : (i + FromDitch < 40 ? 1 : 0);
    bool Flooded = FromDitch == 0 && i % 5 < 2;
    Kind.push_back(k);
    Z.push_back(120.0f + 0.6f * FromDitch + 0.1f * i + Uniform(0.0f, 0.2f));
    Red.push_back(Uniform(0.04f, 0.12f));
    Nir.push_back(Uniform(0.30f, 0.55f));
    Volts.push_back(Flooded ? std::numeric_limits<Real>::quiet_NaN() : Uniform(0.2f, 2.9f));
    Water.push_back(Soils.Type[k].Capacity * Uniform(0.85f, 1.05f));
  }
};

struct Schedule {
  std::vector<Real> Kc, Modelled, Corrected, Minutes;
};

//------------------------------------------------------------------------------
// Solvers
//------------------------------------------------------------------------------

Schedule SolveGPU(const Farm& F) {
  DeviceArray<int> Kind(F.Kind);
  DeviceArray<Real> Z(F.Z), Red(F.Red), Nir(F.Nir), Volts(F.Volts), Water(F.Water);
  DeviceArray<Real> Kc(NCELL), Work(NCELL), Minutes(NZONE);
  dim3 Grid(NZX, NY / ZONE), Block(ZONE, ZONE);
  Schedule S;

  CanopyKernel<<<Grid, Block>>>(View(Red), View(Nir), View(Kc));
  for (int d = 0; d < NDAY; d++) {
    BalanceKernel<<<Grid, Block>>>(F.Soils, F.Week[d], View(Kind), View(Z), View(Kc), View(Water),
                                   View(Work));
    SeepageKernel<<<Grid, Block>>>(F.SeepageRate, View(Work), View(Water));
  }
  S.Kc = Kc.download();
  S.Modelled = Water.download();

  AssimilateKernel<<<Grid, Block>>>(F.Soils, View(Kind), View(Volts), View(Water));
  ValveKernel<<<Grid, Block>>>(F.Soils, View(Kind), View(Water), F.MmPerMinute, Minutes.get());
  CUDA_CHECK(cudaGetLastError());
  S.Corrected = Water.download();
  S.Minutes = Minutes.download();
  return S;
}

Schedule SolveCPU(Farm F) {
  std::vector<Real> Work(NCELL);
  Field<Real> W = View(Work);
  Schedule S;

  for (int c = 0; c < NCELL; c++) S.Kc.push_back(CropCoefficient(F.Red[c], F.Nir[c]));

  for (int d = 0; d < NDAY; d++) {
    for (int c = 0; c < NCELL; c++) {
      Real Gain = Infiltration(F.Week[d].Rain, View(F.Z), c % NX, c / NX);
      Real Demand = S.Kc[c] * ReferenceET(F.Week[d], F.Z[c]);
      Work[c] = Bucket(F.Soils.Type[F.Kind[c]], F.Water[c], Gain, Demand);
    }
    for (int c = 0; c < NCELL; c++) {
      int i = c % NX, j = c / NX;
      double Flux = 0.0;
      for (int Side = -1; Side <= 1; Side += 2) {
        Flux += W(i + Side, j) - Work[c];
        Flux += W(i, j + Side) - Work[c];
      }
      F.Water[c] = Real(Work[c] + F.SeepageRate * Flux);
    }
  }
  S.Modelled = F.Water;

  std::vector<double> Deficit(NZONE, 0.0);
  for (int c = 0; c < NCELL; c++) {
    const Soil& s = F.Soils.Type[F.Kind[c]];
    Real Water = Nudge(s, F.Water[c], ProbeWetness(s, F.Volts[c]));
    int Valve = c / NX / ZONE * NZX + c % NX / ZONE;
    if (Water < s.Capacity) Deficit[Valve] += s.Capacity - Water;
    S.Corrected.push_back(Water);
  }
  for (int v = 0; v < NZONE; v++) {
    S.Minutes.push_back(Real(Deficit[v] / (ZONE * ZONE) / F.MmPerMinute));
  }
  return S;
}

//------------------------------------------------------------------------------
// Verification
//------------------------------------------------------------------------------

// The tolerance is far above rounding error and far below what a valve can deliver.
int CountErrors(const char* Name, const std::vector<Real>& Gpu, const std::vector<Real>& Cpu,
                Real Tolerance) {
  int Errors = 0;
  for (size_t n = 0; n < Cpu.size(); n++) {
    if (std::fabs(Gpu[n] - Cpu[n]) <= Tolerance) continue;
    if (Errors < 4) std::printf("%-10s %5zu  GPU %8.2f  CPU %8.2f\n", Name, n, Gpu[n], Cpu[n]);
    Errors++;
  }
  return Errors;
}

void PrintSchedule(const Schedule& S) {
  std::printf("Minutes for each valve, north at the top\n");
  for (int Row = NY / ZONE - 1; Row >= 0; Row--) {
    for (int Col = 0; Col < NZX; Col++) std::printf("%6.0f", S.Minutes[Row * NZX + Col]);
    std::printf("\n");
  }
}

int main() {
  Farm F;
  Schedule Gpu = SolveGPU(F);
  Schedule Cpu = SolveCPU(F);

  int Errors = CountErrors("Kc", Gpu.Kc, Cpu.Kc, 0.001f);
  Errors += CountErrors("Modelled", Gpu.Modelled, Cpu.Modelled, 0.02f);
  Errors += CountErrors("Corrected", Gpu.Corrected, Cpu.Corrected, 0.02f);
  Errors += CountErrors("Minutes", Gpu.Minutes, Cpu.Minutes, 0.1f);
  if (Errors > 0) {
    std::printf("FAILED: %d values differ\n", Errors);
    return 1;
  }
  PrintSchedule(Gpu);
  return 0;
}
