# acquire_lock FILE: waits until no other process holds FILE, and holds it until the calling shell ends.
acquire_lock() {
  # NFS locks only a file that is open for writing.
  exec 9>>"$1"
  flock 9 2>/dev/null && return

  # Without flock, a symbolic link is created atomically on every file system. Its target names the holder.
  local holder announced='' own_name=$HOSTNAME:$BASHPID
  lock_link=$1-holder
  until ln -sT "$own_name" "$lock_link" 2>/dev/null; do
    if ! holder=$(readlink "$lock_link"); then
      ln -sT "$own_name" "$lock_link" && break
      [[ -L $lock_link ]] || return 1
    elif [[ $holder == "$HOSTNAME":* && ! -e /proc/${holder##*:} ]]; then
      [[ $(readlink "$lock_link") != "$holder" ]] || rm -f "$lock_link"
    else
      [[ $announced == "$holder" ]] || echo "Waiting for the build by $holder; if it was killed, remove $lock_link" >&2
      announced=$holder
      sleep 1
    fi
  done
  trap 'rm -f "$lock_link"' EXIT
}
