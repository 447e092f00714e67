#!/bin/sh
# What Assay runs on a host over ssh, with a verb and the folder of one job as the first arguments.
# Only lines that start with "assay|" are answers, since a login may print anything.
main() {
  verb=$1 folder=$2
  shift 2
  case $verb in
    vet) vet "$@" ;;
    start) start "$@" ;;
    look) look "$@" ;;
    tunnel) tunnel "$@" ;;
  esac
}

refuse() { echo "assay|refused|$*" && exit; }

# vet SYSTEM PATH...: the host must be of that kind, and see those paths.
vet() {
  [ "$(uname -sm)" = "$1" ] || refuse "it is $(uname -sm), and this build of Assay is for $1"
  shift
  for tool in bash setsid tar; do
    command -v "$tool" >/dev/null || refuse "it has no \`$tool\`. Install that there"
  done
  [ -w "${folder%/*}/" ] || refuse "it cannot write in ${folder%/*}. Choose another \`scratch\`"
  for path; do
    [ -e "$path" ] || refuse "it does not see $path. Remove \`shared: true\`, and files will travel"
  done
  echo "assay|fit|"
}

# A pid may be used again, but not with the same start time and boot. A zombie has no identity.
identity_of() {
  ticks=$(sed -n 's/.*) [^ZX] //p' "/proc/$1/stat" 2>/dev/null | cut -d ' ' -f 19)
  [ -n "$ticks" ] && echo "$1 $ticks $(cat /proc/sys/kernel/random/boot_id)"
}

# start SCRIPT [NAME=VALUE...]
start() {
  cd "$folder" && printf %s "$1" >executor.sh && chmod 700 executor.sh || exit
  shift
  env "$@" setsid ./executor.sh </dev/null >output 2>&1 &
  identity_of $! >process
  echo "assay|started|"
}

# look MARK [SIGNAL]: says whether anything of the job runs, and removes its folder once nothing does.
look() {
  pid=$(cut -d ' ' -f 1 "$folder/process" 2>/dev/null)
  [ -O "$folder" ] && [ "$(identity_of "$pid")" = "$(cat "$folder/process" 2>/dev/null)" ] || pid=
  # Trials and their guardians inherit the mark, and may outlive an executor that was killed.
  marked=$(grep -lsE "^Max file locks +$1 " /proc/[0-9]*/limits | cut -d / -f 3 |
    while read -r other; do identity_of "$other"; done | cut -d ' ' -f 1)
  if [ -z "$pid$marked" ]; then
    tail -c 2000 "$folder/output" 2>/dev/null | tr '|' ' ' | sed 's/^/assay|said|/'
    [ ! -O "$folder" ] || rm -rf "$(readlink "$folder/tunnel")" "$folder"
    printf '\nassay|ended|\n'
    return
  fi
  # A live executor passes TERM on to its trials, which may take a second one as "do not save".
  [ -z "$pid" ] || [ "${2-}" = KILL ] || marked=
  for target in ${pid:+"-$pid"} $marked; do
    [ -z "${2-}" ] || { kill -s "$2" -- "$target" && kill -s CONT -- "$target"; } 2>/dev/null
  done
  echo "assay|running|"
}

# tunnel SOCKET: names the socket that sshd has opened, and lasts as long as the connection does.
tunnel() {
  trap '' PIPE
  if [ -O "$folder" ]; then
    rm -f "$(readlink "$folder/tunnel")"
    ln -sfn "$1" "$folder/tunnel"
  fi
  while [ -O "$folder" ] && echo 2>/dev/null; do sleep 0.5; done
  rm -f "$1"
}

# The shell reads this file from its stdin, so nothing may follow.
main "$@"
