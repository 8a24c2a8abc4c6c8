# ACE 2005. Templates and slot roles follow Table 8 of Liu et al. (2022).
version: 1
types:
  Business:Declare-Bankruptcy: <Org> declared bankruptcy at <Place> place
  Business:End-Org: <Org> organization shut down at <Place> place
  Business:Merge-Org: <Org> organization merged with <Org> organization
  Business:Start-Org: <Agent> started <Org> organization at <Place> place
  Conflict:Attack: <Attacker> attacked <Target> hurting <Victim> victims using <Instrument> instrument at <Place> place
  Conflict:Demonstrate: <Entity> demonstrated at <Place> place
  Contact:Meet: <Entity> met with <Entity> in <Place> place
  Contact:Phone-Write: <Entity> communicated remotely with <Entity> at <Place> place
  Justice:Acquit: <Adjudicator> court or judge acquitted <Defendant>
  Justice:Appeal: <Plaintiff> appealed to <Adjudicator> court or judge at <Place> place
  Justice:Arrest-Jail: <Agent> arrested <Person> in <Place> place
  Justice:Charge-Indict: <Prosecutor> charged or indicted <Defendant> before <Adjudicator> court or judge in <Place> place
  Justice:Convict: <Adjudicator> court or judge convicted <Defendant> in <Place> place
  Justice:Execute: <Agent> executed <Person> at <Place> place
  Justice:Extradite: <Agent> extradited <Person> from <Origin> place to <Destination> place
  Justice:Fine: <Adjudicator> court or judge fined <Entity> at <Place> place
  Justice:Pardon: <Adjudicator> court or judge pardoned <Defendant> at <Place> place
  Justice:Release-Parole: <Entity> released or paroled <Person> in <Place> place
  Justice:Sentence: <Adjudicator> court or judge sentenced <Defendant> in <Place> place
  Justice:Sue: <Plaintiff> sued <Defendant> before <Adjudicator> court or judge in <Place> place
  Justice:Trial-Hearing: <Prosecutor> tried <Defendant> before <Adjudicator> court or judge in <Place> place
  Life:Be-Born: <Person> was born in <Place> place
  Life:Die: <Agent> killed <Victim> with <Instrument> instrument in <Place> place
  Life:Divorce: <Person> divorced <Person> in <Place> place
  Life:Injure: <Agent> injured <Victim> with <Instrument> instrument in <Place> place
  Life:Marry: <Person> married <Person> in <Place> place
  Movement:Transport: <Agent> transported <Artifact> in <Vehicle> vehicle from <Origin> place to <Destination> place
  Personnel:Elect: <Entity> elected <Person> in <Place> place
  Personnel:End-Position: <Person> stopped working at <Entity> organization in <Place> place
  Personnel:Nominate: <Agent> nominated <Person>
  Personnel:Start-Position: <Person> started working at <Entity> organization in <Place> place
  Transaction:Transfer-Money: <Giver> gave money to <Recipient> for the benefit of <Beneficiary> in <Place> place
  Transaction:Transfer-Ownership: <Seller> gave <Artifact> to <Buyer> for the benefit of <Beneficiary> at <Place> place
