# The headless browser that the tests of the web console drive.
name: cleave-browser
channels:
  - conda-forge
  - nodefaults
dependencies:
  - firefox=157
  - geckodriver=0.37
  # Firefox's package expects the system to have these, and a server may not.
  - alsa-lib=1
  - dbus=1
  - gtk3=3
  - nss=3
  - xorg-libxcomposite=0
  - xorg-libxcursor=1
  - xorg-libxdamage=1
  - xorg-libxi=1
  - xorg-libxrandr=1
