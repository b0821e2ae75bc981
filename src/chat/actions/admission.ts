import type { Action } from "../command.ts";
import { admitStranger, ignoreStranger } from "../joining/admission.ts";

export const admit: Action = {
  verb: "admit",
  tap: ({ tx, person, services }, id) => admitStranger(tx, id, person, services.builtIns).then(() => "Admitted."),
};

export const ignore: Action = {
  verb: "ignore",
  tap: ({ tx, person }, id) => ignoreStranger(tx, id, person).then(() => "Ignored."),
};
