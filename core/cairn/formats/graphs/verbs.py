"""The verbs with which English procedures give orders."""

_LISTED = """
accept acknowledge add advise alert allow answer apologise apologize apply approve archive arrange
ask assess assign attach authenticate authorise authorize begin bill block book calculate call
cancel carry change charge check choose clean click close collect compare complete configure confirm
connect consult contact continue copy correct create decide decline delete deliver deny describe
determine disable discard disconnect dispatch do download drop edit email enable end ensure enter
escalate evaluate examine exit explain file fill find finish fix flag follow forward freeze gather
generate get give go grant greet guide hand help hold identify ignore inform inspect install
instruct investigate invite issue jump keep leave let lift list locate lock log look loop make mark
modify move notify obtain offer open pack pass pay perform pick place prepare press print proceed
process provide put raise read reboot receive record refer refund refuse register reject release
remind remove renew reopen repair repeat replace reply report request rerun reschedule resend reset
resolve restart restore resume retry return review route run save scan schedule search see select
send set share ship show sign skip start stop submit suggest suspend switch take tell test thank
transfer treat try turn unlock update upgrade upload use validate verify wait waive warn write
"""
VERBS = frozenset(_LISTED.split())
