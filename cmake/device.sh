# Chooses the CPU or the CUDA build for ./run, and installs its environment. Needs environment.sh, and the variables
# root, prefix, build and state_directory.

cpu_libtorch="libtorch=2.14=cpu*"
cuda_libtorch="libtorch=*=cuda130*"

# Whether this node has a GPU that CUDA 13 supports: driver 580 and compute capability 7.5, or later.
has_supported_gpu() {
  local gpus driver capability
  gpus=$(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null) || return 1
  while IFS=', ' read -r driver capability; do
    [[ $driver =~ ^[0-9]+\. && $capability =~ ^[0-9]+\.[0-9]$ ]] || continue
    ((${driver%%.*} >= 580 && ${capability/./} >= 75)) && return
  done <<<"$gpus"
  return 1
}

# Prints cpu or cuda, or nothing if no environment is installed.
get_installed_device() {
  [[ -f $prefix/.installed ]] || return 0
  if grep -q 'libtorch=[^ ]*=cuda' "$prefix/.installed"; then echo cuda; else echo cpu; fi
}

# Prints COSMOBELT_DEVICE, or else the earlier choice. The hardware decides only the first time, so that the nodes which
# share a checkout agree.
choose_device() {
  local device=${COSMOBELT_DEVICE:-$(get_installed_device)}
  [[ -n $device ]] || device=$(cat "$state_directory/device" 2>/dev/null) || true
  if [[ -n $device ]]; then
    echo "$device"
  elif has_supported_gpu; then
    echo cuda
  else
    echo cpu
  fi
}

# warn_of_unsupported_gpu DEVICE
warn_of_unsupported_gpu() {
  if nvidia-smi --list-gpus >/dev/null 2>&1 && ! has_supported_gpu; then
    echo "note: CUDA 13 needs driver 580 and compute capability 7.5, which this node lacks; making the $1 build" >&2
  fi
}

# apply_to_environments FUNCTION DEVICE: calls solve_environment or make_environment for each environment of DEVICE.
# The override makes the solution independent of this node's driver.
apply_to_environments() {
  if [[ $2 == cpu ]]; then
    CONDA_OVERRIDE_CUDA='' "$1" "$prefix" "$root/environment.yml" "$cpu_libtorch"
  else
    CONDA_OVERRIDE_CUDA=13.0 "$1" "$prefix" "$root/environment.yml" "$cuda_libtorch" &&
      CONDA_OVERRIDE_CUDA=13.0 "$1" "$prefix/cuda" "$root/cmake/cuda.yml"
  fi
}

# Moves the active environment and build to .env-saved-DEVICE and build-saved-DEVICE. They work only at their usual paths.
save_active_device() {
  local device
  device=$(get_installed_device)
  [[ -n $device ]] || return 0
  if [[ -e $build ]]; then
    rm -rf "$build-saved-$device" && mv "$build" "$build-saved-$device" || return
  fi
  rm -rf "$prefix-saved-$device" && mv "$prefix" "$prefix-saved-$device"
}

# restore_saved_device DEVICE: the inverse, if DEVICE was saved.
restore_saved_device() {
  [[ -e $prefix-saved-$1 ]] || return 0
  rm -rf "$prefix" && mv "$prefix-saved-$1" "$prefix" || return
  if [[ -e $build-saved-$1 && ! -e $build ]]; then
    mv "$build-saved-$1" "$build"
  else
    touch "$prefix/.installed" # so that a build that was configured for the other device is configured again
  fi
}

# activate_device DEVICE: makes .env that of DEVICE. After a failure, the previous device is still the active one.
activate_device() {
  local device=$1 previous
  previous=$(get_installed_device)
  [[ $previous == "$device" ]] || warn_of_unsupported_gpu "$device"
  [[ -z ${COSMOBELT_DEVICE:-} ]] || echo "$device" >"$state_directory/device"
  if [[ -z $previous || $previous == "$device" ]]; then
    [[ -n $previous ]] || restore_saved_device "$device" || return
    apply_to_environments make_environment "$device" && return
    [[ $device == cpu ]] || echo "For a build without CUDA, set COSMOBELT_DEVICE=cpu" >&2
    return 1
  fi

  echo "Switching to the $device build; the $previous build is kept for COSMOBELT_DEVICE=$previous" >&2
  if [[ -e $prefix-saved-$device ]] || apply_to_environments solve_environment "$device"; then
    if save_active_device && restore_saved_device "$device" && apply_to_environments make_environment "$device"; then
      [[ -d $build-saved-$previous/forks ]] || return 0
      mkdir -p "$build/forks" && cp -PRT --remove-destination "$build-saved-$previous/forks" "$build/forks"
      return
    fi
    [[ $(get_installed_device) == "$previous" ]] || { save_active_device && restore_saved_device "$previous"; }
  fi
  echo "$previous" >"$state_directory/device"
  echo "error: the $device build could not be installed; the $previous build stays active" >&2
  return 1
}
