# Turns one command's --help, already escaped for roff, into the body of a man page section.
BEGIN { FS = "  +" }

NR == 1 {
    has_usage = sub(/^Usage: /, "")
    print "\\fB" $0 "\\fR"
    next
}

# The page says these once, for all commands.
/^Options:$/ || /^Each option is also a variable/ { next }

/^$/ {
    starts_paragraph = 1
    next
}

/^  \\-/ {
    words = split($2, label, " ")
    print ".TP"
    print "\\fB" label[1] (words > 1 ? " \\fI" substr($2, length(label[1]) + 2) : "") "\\fR"
    meaning = substr($0, length($2) + 3)
    sub(/^ +/, "", meaning)
    print "\\&" meaning
    next
}

{
    if (starts_paragraph)
        print ".PP"
    starts_paragraph = 0
    print "\\&" $0
}

END { exit !has_usage }
