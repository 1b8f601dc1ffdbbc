umpire_program(umpire-score games)
