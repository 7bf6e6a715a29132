// The store beside a program that uses the very same HDF5 library, as this one does.

#include <dlfcn.h>
#include <hdf5.h>
#include <sys/resource.h>

#include <csignal>
#include <future>

#include "aggregator/store/hdf5_library.hpp"
#include "aggregator/store/private_library.hpp"
#include "tests/store/samples.hpp"

namespace prodstream::detail {
namespace {

class Hdf5Test : public InFolder {
 protected:
  const std::filesystem::path path = folder / "out.h5";
};

TEST_F(Hdf5Test, TheProgramsErrorHandlerStaysAndHearsNothing) {
  int calls = 0;
  const H5E_auto2_t count = [](hid_t /*stack*/, void* total) {
    return ++*static_cast<int*>(total);
  };
  H5Eset_auto2(H5E_DEFAULT, count, &calls);
  write_file(path, "notes");
  EXPECT_THAT([&] { Store(path, Existing::resume); }, fails_with("is not a result"));
  EXPECT_EQ(calls, 0);
  H5Fclose(H5I_INVALID_HID);
  EXPECT_EQ(calls, 1);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void write_and_resume(const std::filesystem::path& path) {
  {
    Store store(path, Existing::refuse);
    for (const StreamInfo& info : all_streams()) run_stream(store, info, info.states);
    store.commit(Commit::finished);
  }
  const StreamInfo first = all_streams().front();
  EXPECT_EQ(Store(path, Existing::resume).open_stream(first, {}, {}), first.states);
}

TEST_F(Hdf5Test, TheProgramsLibraryIsNotUsedAndMayBeClosed) {
  const hid_t before = H5Screate(H5S_SCALAR);
  write_and_resume(path);
  EXPECT_EQ(H5Screate(H5S_SCALAR), before + 1);
  H5close();
  write_and_resume(folder / "later.h5");
}

TEST_F(Hdf5Test, TwoStoresMayWorkAtOnce) {
  auto other = std::async(std::launch::async, write_and_resume, folder / "other.h5");
  write_and_resume(path);
  other.get();
}

TEST_F(Hdf5Test, ACopyHasItsOwnVariablesAndASizeLimitOnItIsAnError) {
  Dl_info library{};
  ASSERT_NE(dladdr(dlsym(RTLD_NEXT, "H5open"), &library), 0);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{1000, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT([&] { load_private_copy(library.dli_fname, {}); }, fails_with("File too large"));
  setrlimit(RLIMIT_FSIZE, &limit);

  H5open();
  void* copy = load_private_copy(library.dli_fname, {});
  EXPECT_EQ(*static_cast<hid_t*>(dlsym(copy, "H5T_C_S1_g")), H5I_INVALID_HID);
}

TEST_F(Hdf5Test, AFailedWriteLeavesTheLibraryUsable) {
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  Store store(path, Existing::refuse);
  for (const StreamInfo& info : all_streams()) run_stream(store, info, info.states);
  for (const rlim_t bytes : {1000, 20'000}) {
    const rlimit small{bytes, limit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    EXPECT_THAT([&] { store.commit(Commit::finished); }, fails_with("File too large"));
    setrlimit(RLIMIT_FSIZE, &limit);
    EXPECT_EQ(HDF5(H5Fget_obj_count)(H5F_OBJ_ALL, H5F_OBJ_FILE), 0);
  }
  std::signal(SIGXFSZ, handler);
  store.commit(Commit::finished);
}

}  // namespace
}  // namespace prodstream::detail
