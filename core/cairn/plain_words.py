"""Everyday English words of service work and its errors. None of them tells who someone is.

Words that are common names (Mark, Grace, Young), or say something of a person's health or
beliefs, do not belong here.
"""

_STEMS = """
a able about above absolutely accept access account action active add additional address adjust
after again against agent ago all allow along already also alternative always am amount an and
another answer any anyone anything api apologize app appear apply approval approve are argument
aren around arrive as ask assess assign assist assistance associate at attach attempt audit
authenticate authentication authorization authorize available away back bad balance ban bank basic
be because been before begin being belong below best better between big billing blank block book
both box branch break broken build business busy but buy by bye call can cancel cancellation
cancelled cannot card care cart case category cause certainly change channel charge check choice
choose claim class clean clear client close code come command company complaint complete condition
confirm confirmation conflict connect connection contact contain content continue contract correct
cost could couldn count country coupon cover create credential credit currency current customer
damage data database date day deadline deal dear debit decline default defective delay delete
deliver delivery deny describe description detail device did didn different directory disable
discount dispute do document does doesn don done down draft due duplicate during each early easy
either eligible else email empty enable end enough enter entry error escalate even ever every
everything exact example exceed exception exchange exist exit expect expensive expire express extra
fail failure false fast fault fee feel few field file final find fine finish first fix flag flagged
flight follow for forbidden form format forward found fraud free from frozen full further gap
gateway general get getting gift give given glad go going gone good goodbye got great group had
handle happen happy hard has hasn have haven having he hear held hello help her here hey hi high him
his hold hour how however human i id identify identity if immediate in inactive include incomplete
incorrect ineligible info information input inspect instead insufficient internal into invalid
inventory invoice is isn issue it item its just keep key kind know label large last late later least
leave left less let level like limit line link list ll load locate lock log login longer look lost
low made main make manage manager manual many match maximum may me medium member message method
might minimum minor minute mismatch miss mode modify moment money month more most much must my name
need network never new next no non none nor normal not note nothing now null number of off offer
offline ok okay old on once one online only open operation option or order original other our out
output over overdue own owner package paid parameter parcel part pass passenger password past path
pay payment pending per perfect permission permit person phone pick place plan please policy
possible post prefer premium present previous price priority problem proceed process product profile
provide purchase put quantity query question queue quick quota rate re reach read ready real reason
receipt receive recent record refer reference refund refuse regular reject remain remove renew
repair repeat replace replacement reply report request require reservation reserve reset resolve
resource response restart restrict result resume retry return review right risk risky routine rule
run safe said same save say schedule score search seat second security see seem select send sent
server service session set settle several shall share she ship shipment shipped shipping should show
sign signal since size slow small so sold some someone something soon sorry specific specify stage
standard start state status step still stock stolen stop stopped store subscription succeed success
successful such summary supervisor support sure suspend suspicious sync syntax system table take
taken task team tell temporary test text than thank that the their them then there these they thing
think this those three through ticket tier time timeout to today token tomorrow too tool total track
transaction transfer transferred transferring trip true try turn twice two type unable unauthorized
unavailable under understand unexpected unfortunately unknown unless unpaid unsupported until
unverified up update upgrade upon urgent us use user usual valid validation value ve verification
verify version very via wait want warn warranty was wasn way we week welcome well went were what
when where whether which while who whole why will window wish with within without won work would
write wrong year yes yet you your zero zip
"""
# Short stems take no endings, which would make names such as "Wes".
_SHORT_FORMS = "ids days ways keys fees logs apps gaps uses used using asks asked added tried tries"
_ENDINGS = ("", "s", "ed", "ing", "ly")


def _forms(stem: str) -> list[str]:
    if len(stem) < 4:
        return [stem]
    if stem.endswith("e"):
        return [stem, f"{stem}s", f"{stem}d", f"{stem}ly", f"{stem[:-1]}ing"]
    if stem.endswith("y"):
        return [stem, f"{stem}s", f"{stem}ed", *(stem[:-1] + e for e in ("ies", "ied", "ily"))]
    return [stem + ending for ending in _ENDINGS]


PLAIN_WORDS = frozenset(form for stem in _STEMS.split() for form in _forms(stem)).union(
    _SHORT_FORMS.split()
)
