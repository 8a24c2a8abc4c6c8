# PHEE (Sun et al., 2022): drug effects in medical case reports.
version: 1
types:
  Adverse_event: &template >-
    Subject <Subject> age <Subject.Age> gender <Subject.Gender> race <Subject.Race>
    population <Subject.Population> history <Subject.Disorder> received <Treatment> drug <Treatment.Drug>
    combining <Combination.Drug> dose <Treatment.Dosage> route <Treatment.Route> frequency <Treatment.Freq>
    duration <Treatment.Duration> after <Treatment.Time_elapsed> for <Treatment.Disorder> effect <Effect>
  Potential_therapeutic_event: *template
attributes:
  Negated: [false, true]
  Speculated: [false, true]
