umpire_program(umpire-tower-economy games)
