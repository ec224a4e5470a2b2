name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  wheels:
    name: make test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: bash .ci/run

  # The lines of docs/install.md, in each official ROS image.
  ros:
    name: ${{ matrix.release }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        release: [humble, jazzy, kilted, lyrical]
    container:
      image: ros:${{ matrix.release }}
      options: --shm-size 1g # Fast DDS passes messages through shared memory
    env:
      DEBIAN_FRONTEND: noninteractive
      PIP_BREAK_SYSTEM_PACKAGES: "1"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/aas_ros
      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install -y python3-pip python3-xlrd
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y
          if [ "$ROS_DISTRO" = humble ]; then
            python3 -m pip install "shapely>=2.0" "joblib>=1.3" "contourpy<1.3" pyogrio
          else
            apt-get install -y python3-pyogrio
          fi
      - name: Build
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build --event-handlers console_direct+
      - name: Test
        run: |
          source install/setup.bash
          cd src/aas_ros
          python3 -m pytest -n 2 -p no:launch_testing -p no:launch_ros
