umpire_program(umpire-stage-validator games)
