pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
umpire_program(umpire-race public-headers-only PkgConfig::utf8proc)
