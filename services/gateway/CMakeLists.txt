pkg_check_modules(websockets REQUIRED IMPORTED_TARGET GLOBAL libwebsockets)
umpire_program(umpire-gateway libumpire PkgConfig::uv PkgConfig::websockets)
