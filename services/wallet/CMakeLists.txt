umpire_program(umpire-wallet games)
