umpire_program(umpire-minesweeper public-headers-only PkgConfig::sodium)
