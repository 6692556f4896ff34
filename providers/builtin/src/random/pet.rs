//! `RandomPet`: adverbs, an adjective and an animal.

use super::{pick, public_string, random};
use crate::inputs::{count, text};
use crate::local::{Local, Made};
use crate::properties::{between, defaulted};

const ADVERBS: &str = "aptly boldly briskly calmly clearly deeply deftly duly eagerly easily evenly \
    fairly firmly fondly freely fully gently gladly highly justly keenly kindly lightly mildly \
    neatly newly nicely nobly oddly openly partly plainly purely quietly rarely really richly \
    safely simply slowly softly surely swiftly truly vastly warmly wholly wisely";

const ADJECTIVES: &str = "able agile airy alert amber ample apt azure balmy blithe blue bold \
    bonny brave breezy bright brisk busy calm candid cheery chief civil clean clear clever cool \
    coral cosmic cosy crisp curly dapper daring dear deep deft dewy eager early easy epic equal \
    even exact fair famous fancy fast fine firm fit fleet fluent fond frank free fresh frosty \
    full game gentle giant glad golden good grand green handy happy hardy hazel hearty honest \
    humble ideal ivory jaunty jolly just keen kind large level light lively loyal lucid lucky \
    lunar mellow merry mighty mild misty modest native neat nimble noble novel olive open \
    patient plucky polar polite prime proud pure quick quiet rapid rare ready regal rosy royal \
    ruby rustic safe sandy sharp shiny silent silver sleek smart smooth snowy snug solar solid \
    sound spry steady stout strong sunny sure swift tall tidy true trusty upbeat urban valid \
    vast vital vivid warm wild wise witty young zesty";

const ANIMALS: &str = "alpaca ant auk badger bat bear beaver bee beetle bison boar bream bull \
    camel carp cat cheetah chick clam cobra cod colt condor corgi cougar cow coyote crab crane \
    cricket crow cub deer dingo dodo dog dolphin donkey dove drake duck eagle eel egret eland \
    elk emu ermine falcon fawn ferret finch foal fox frog gannet gazelle gecko gerbil gibbon \
    gnu goat goose gopher grebe grouse gull guppy hake hare hawk hen heron hippo horse hound \
    husky ibex ibis iguana impala jackal jaguar jay kestrel kite kitten kiwi koala koi krill \
    lamb lark lemur lion lizard llama loon lynx macaw magpie mako mantis marlin marmot marten \
    mink minnow mole moose moth mouse mule newt ocelot okapi orca oriole oryx osprey otter owl \
    ox panda parrot perch petrel pigeon pika pike plover pony prawn puffin puma quail rabbit \
    ram raven ray rhino robin rook salmon seal shark sheep shrew skink sloth snail snipe sole \
    squid stag stoat stork swan tapir teal tern tiger toad toucan trout tuna turtle vole walrus \
    whale wolf wombat wren yak zebra";

pub(super) fn pet() -> Local {
    let inputs = vec![
        ("length", defaulted(between(1, 64), 2)),
        ("prefix", public_string()),
        ("separator", defaulted(public_string(), "-")),
    ];
    random("RandomPet", inputs, Vec::new(), |inputs| {
        let mut words: Vec<_> =
            text(inputs, "prefix").filter(|p| !p.is_empty()).into_iter().collect();
        for from_end in (0..count(inputs, "length")).rev() {
            let list = [ANIMALS, ADJECTIVES].get(from_end).copied().unwrap_or(ADVERBS);
            words.push(pick(&list.split_whitespace().collect::<Vec<_>>())?);
        }
        Ok(Made { id: words.join(text(inputs, "separator").unwrap_or("-")), outputs: Vec::new() })
    })
}
