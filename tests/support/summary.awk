# Counts test cases for tests/run, and names those that failed or were skipped. It reads ctest's
# verdicts and then its log of each program's output, since ctest alone calls a program whose cmocka
# cases skipped "Passed". A program with no cmocka cases counts as one case.

function fail(what) {
    failures = failures "failed: " what "\n"
    failed++
    has_failure[program] = 1
}

function skip(what, reason) {
    skips = skips "skipped: " what (reason == "" ? "" : " (" reason ")") "\n"
    skipped++
}

FILENAME == ARGV[1] {
    if (match($0, /^ *[0-9]+\/[0-9]+ Test +#[0-9]+: /)) {
        split(substr($0, RLENGTH + 1), words, " ")
        programs[++count] = words[1]
        verdict[words[1]] = / Passed +[0-9.]+ sec$/ ? "passed" : /\*Skipped / ? "skipped" : "failed"
    }
    next
}

/^[0-9]+\/[0-9]+ Testing: / { program = $3; running = said = ""; next }
/^\[ RUN      \] /          { running = $4; said = ""; cases[program]++; next }
/\[       OK \] /           { if (running != "") passed++; running = ""; next }
/\[  SKIPPED \] /           { if (running != "") skip(program " " running, said); running = ""; next }
/\[  (FAILED |ERROR  ) \] [^-]/ { if (running != "") fail(program " " running); running = ""; next }
/^<end of output>/          { last_said[program] = said; next }
/ERROR: [A-Za-z]+Sanitizer|: runtime error: / { has_report[program] = 1 }
/^(Output:|-+)$/            { said = ""; next }
/./                         { said = $0 }

END {
    for (i = 1; i <= count; i++) {
        program = programs[i]
        if (has_report[program] && !has_failure[program])
            fail(program " (a sanitizer's report is in its output)")
        else if (verdict[program] == "failed" && !has_failure[program])
            fail(program)
        else if (verdict[program] == "skipped")
            skip(program, last_said[program])
        else if (verdict[program] == "passed" && !cases[program])
            passed++
    }
    printf "\n%s%s", skips, failures
    if (skipped && !skips_allowed)
        print "--no-skips was given, so this run fails"
    printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
    exit (failed || !count || (skipped && !skips_allowed))
}
