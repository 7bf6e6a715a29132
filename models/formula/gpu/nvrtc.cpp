#include "models/formula/gpu/nvrtc.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <filesystem>
#include <memory>
#include <vector>

#include "common/fail.hpp"

namespace prodstream::detail::formula {
namespace {

/// No operation is fused or flushed, so that each rounds as it does on a CPU.
constexpr const char* fixed_options[] = {"--std=c++20", "--fmad=false",
                                         "--device-as-default-execution-space", "--device-int128",
                                         "--disable-warnings"};

template <class Function>
Function* find_in(void* library, const char* name) {
  void* const found = dlsym(library, name);
  if (found == nullptr) fail("NVRTC lacks {}", name);
  return reinterpret_cast<Function*>(found);
}

#define PRODSTREAM_NVRTC(function) find_in<decltype(function)>(library, #function)

/// It stays loaded, since it has exit handlers.
void* load_nvrtc(std::span<const std::string> folders) {
  const std::string name = fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
  std::vector<std::filesystem::path> places{"", PRODSTREAM_CUDA_LIBRARY_DIR};
  places.insert(places.end(), folders.begin(), folders.end());
  for (const std::filesystem::path& place : places) {
    void* const library = dlopen((place / name).c_str(), RTLD_NOW);
    if (library == nullptr) continue;
    // NVRTC asks the loader for this second library by name, and does not look in its own folder.
    int major = 0;
    int minor = 0;
    PRODSTREAM_NVRTC(nvrtcVersion)(&major, &minor);
    dlopen((place / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor)).c_str(), RTLD_NOW);
    return library;
  }
  fail("{} is not found. It comes with the CUDA Toolkit, and on PyPI as nvidia-cuda-nvrtc{}", name,
       CUDA_VERSION < 13000 ? "-cu12" : "");
}

}  // namespace

std::string compile_for_gpu(const std::string& source, int architecture,
                            std::span<const std::string> folders, std::stop_token stop) {
  void* const library = load_nvrtc(folders);
  const auto check = [&](nvrtcResult status, const std::string& log = "") {
    if (status != NVRTC_SUCCESS)
      fail("{} {:.2000}", PRODSTREAM_NVRTC(nvrtcGetErrorString)(status), log);
  };
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : embedded_headers()) {
    names.push_back(name);
    texts.push_back(text);
  }
  for (const char* name : {"bit", "cmath", "cstdint"}) {
    names.push_back(name);
    texts.push_back("#include \"models/formula/gpu/device/standard.cuh\"\n");
  }
  nvrtcProgram program = nullptr;
  check(PRODSTREAM_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "formula.cu",
                                             static_cast<int>(names.size()), texts.data(),
                                             names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(
      &program, PRODSTREAM_NVRTC(nvrtcDestroyProgram));
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  };

  // NVRTC can be stopped from version 12.8 on.
  using Callback = int(void* payload, void* reserved);
  if (void* const set_callback = dlsym(library, "nvrtcSetFlowCallback")) {
    const auto is_stopped = [](void* token, void*) -> int {
      return static_cast<std::stop_token*>(token)->stop_requested();
    };
    check(reinterpret_cast<nvrtcResult (*)(nvrtcProgram, Callback*, void*)>(set_callback)(
        program, is_stopped, &stop));
  }

  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  std::vector<const char*> options(std::begin(fixed_options), std::end(fixed_options));
  options.push_back(target.c_str());
  const nvrtcResult status = PRODSTREAM_NVRTC(nvrtcCompileProgram)(
      program, static_cast<int>(options.size()), options.data());
  check(status,
        fetch(PRODSTREAM_NVRTC(nvrtcGetProgramLogSize), PRODSTREAM_NVRTC(nvrtcGetProgramLog)));
  return fetch(PRODSTREAM_NVRTC(nvrtcGetCUBINSize), PRODSTREAM_NVRTC(nvrtcGetCUBIN));
}

std::string compilation_key(const std::string& source, int architecture) {
  std::string key = fmt::format("{} {} {}\n{}", CUDA_VERSION / 1000, architecture,
                                fmt::join(fixed_options, " "), source);
  for (const EmbeddedHeader& header : embedded_headers()) key += header.text;
  return key;
}

}  // namespace prodstream::detail::formula
