umpire_program(umpire-console libumpire)
