package com.example.demo;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.template.GroupListener;
import io.nuvec.distributed.spring.template.GroupTemplate;
import java.time.LocalDate;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Its requests travel as JSON of Jackson 3, which on Boot 3 stands beside Jackson 2. */
@RestController
record Totals(GroupTemplate template) {
  record Sale(LocalDate day, int amount) {}

  @GetMapping("/totals")
  List<Sale> totals() {
    return template.invokeAll("total", new Sale(LocalDate.of(2001, 2, 3), 5), Sale.class);
  }

  @GroupListener("total")
  Sale total(Sale each, Group group) {
    int[] amount = {each.amount()};
    group.allSum(amount);
    return new Sale(each.day(), amount[0]);
  }
}
