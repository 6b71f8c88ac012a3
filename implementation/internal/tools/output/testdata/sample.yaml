text: plain
unicode: "héllo ☃"
lines: "first\nsecond\n\nfourth\n"
long: "a sentence that is long enough to make every outputter that folds its lines fold this one, and then some"
escape: "\e[31mred"
looks_like: ["yes", "1.5", "null", "", "a: b"]
numbers: [0, -7, 1.5, 1.0e+20]
flags: [true, false, null]
empty: {list: [], map: {}, text: ""}
list: [one, [two, [three]], {four: 4}, "five\nsix"]
records:
  - {first_name: Ada, count: 1}
  - {first_name: Grace, count: 1000}
keys: {10: ten, 9: nine}
