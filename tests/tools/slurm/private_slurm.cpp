#include "tests/tools/slurm/private_slurm.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <sched.h>
#include <unistd.h>

#include <stdexcept>

#include "support/system/signals.hpp"
#include "tests/harness/harness.hpp"

namespace flagrace::testing {
namespace {

constexpr const char* configuration = R"(ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=5
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=short Nodes=ALL Default=YES
PartitionName=long Nodes=ALL
)";

/// A port that stays ours while `holder` is open.
int free_port(unique_fd& holder) {
  holder = unique_fd(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(holder.get(), generic, size) != 0 ||
      ::getsockname(holder.get(), generic, &size) != 0) {
    throw std::runtime_error("no free port");
  }
  return ntohs(address.sin_port);
}

std::string configuration_in(const fs::path& folder) {
  unique_fd first;
  unique_fd second;
  return fmt::format(fmt::runtime(configuration), fmt::arg("folder", folder.string()),
                     fmt::arg("controller_port", free_port(first)),
                     fmt::arg("node_port", free_port(second)));
}

bool host_name_is_loopback() {
  char name[256] = {};
  ::gethostname(name, sizeof name - 1);
  const addrinfo wanted{.ai_family = AF_INET};
  addrinfo* found = nullptr;
  if (::getaddrinfo(name, nullptr, &wanted, &found) != 0) return false;
  const in_addr_t address = reinterpret_cast<const sockaddr_in*>(found->ai_addr)->sin_addr.s_addr;
  ::freeaddrinfo(found);
  return address == htonl(INADDR_LOOPBACK);
}

}  // namespace

std::string private_slurm::obstacle() {
  if (::geteuid() != 0) return "slurmd needs root";
  for (const std::string& name : split("slurmctld slurmd sbatch munged mungekey", " ")) {
    if (!find_program(name)) return name + " is not installed";
  }
  // The daemons bind to the address of the host's name. If need be, this process gets its own name.
  constexpr std::string_view local = "localhost";
  if (!host_name_is_loopback() && ::unshare(CLONE_NEWUTS) == 0) {
    if (::sethostname(local.data(), local.size()) != 0) return "cannot set a private host name";
  }
  return host_name_is_loopback() ? "" : "Slurm would listen on more than the loopback address";
}

private_slurm::private_slurm() {
  if (const std::string why = obstacle(); !why.empty()) throw std::runtime_error(why);
  // munged insists that everybody can reach its socket.
  fs::permissions(folder_.path(), fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
  fs::create_directory(folder_ / "state");
  fs::create_directory(folder_ / "spool");
  write_file(folder_ / "slurm.conf", configuration_in(folder_.path()));
  const auto in_folder = [&](const char* option, const char* name) {
    return fmt::format("{}={}", option, (folder_ / name).string());
  };
  ask({"mungekey", "--create", in_folder("--keyfile", "munge.key")});
  start({"munged", "--foreground", in_folder("--socket", "munge.sock"),
         in_folder("--key-file", "munge.key"), in_folder("--pid-file", "munged.pid"),
         in_folder("--seed-file", "munged.seed")});
  bool is_up = eventually([&] { return fs::exists(folder_ / "munge.sock"); }, 30);
  if (is_up) {
    start({"slurmctld", "-D"});
    start({"slurmd", "-D", "-N", "localhost"});
    is_up = eventually([&] { return ask({"sinfo", "-h", "-p", "short", "-o", "%t"}) == "idle\n"; });
  }
  if (!is_up) throw std::runtime_error("Slurm did not start:\n" + read_file(folder_ / "log"));
}

private_slurm::~private_slurm() {
  // A job's processes are not the daemons' children, and would outlive them.
  ask({"scancel", "--user=root"});
  eventually([&] { return ask({"squeue", "--noheader"}).empty(); }, 30);
  while (!daemons_.empty()) daemons_.pop_back();
}

program private_slurm::client(program what) const {
  what.environment["SLURM_CONF"] = folder_ / "slurm.conf";
  return what;
}

std::string private_slurm::ask(const strings& arguments) const {
  return run_program(client({.arguments = arguments, .timeout_seconds = 60})).out;
}

void private_slurm::start(const strings& arguments) {
  const unique_fd log(
      ::open((folder_ / "log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  daemons_.emplace_back(client({arguments, folder_.path()}), std::vector{log.get(), log.get()});
}

}  // namespace flagrace::testing
