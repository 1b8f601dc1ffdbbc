umpire_program(umpire-gateway libumpire PkgConfig::uv)
